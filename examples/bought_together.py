"""From baskets to the item that goes best with each item. The baskets are made up.

python examples/bought_together.py
"""

from pathlib import Path

import simdsl as sd

# Transposed, each row is an item. Then a counts the baskets with both items, and n all baskets.
items = sd.read(Path(__file__).parent / "data" / "made_up_shop.basket", transpose=True)
lift = sd.measure("a*n/((a + b)*(a + c)) if a >= 3 else 0")

table = sd.Index(items).graph(lift, k=1, threshold=1.5).to_frame()
print(table.set_axis(["item", "bought with", "lift"], axis=1).to_string(index=False))
