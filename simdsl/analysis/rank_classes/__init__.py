"""Which measures rank alike. `likeness` screens pairs in floats, and `forest` holds what is then proved.

Three questions use them: the classes of the catalogue (`known_classes`, which the atlas caches), those of a
user's list (`partition`), and the entries that match one formula (`identity`).
"""
