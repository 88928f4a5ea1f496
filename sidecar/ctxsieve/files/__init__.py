"""A bundle of workspace files for a goal.

    selection -> index -> the best files, read and redacted -> passages -> ranking -> packing

`gather.py` runs the steps that read the disk, and `packing.py` fills the budget.
"""
