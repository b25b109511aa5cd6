"""`python -m simdsl`, which is the `simdsl` command."""

from simdsl.cli import main

if __name__ == "__main__":
    main()
