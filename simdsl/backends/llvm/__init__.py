"""From a program to machine code, through llvmlite."""
