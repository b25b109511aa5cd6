"""What every search shares: claims, what they range over, and quick exact replay of an example."""
