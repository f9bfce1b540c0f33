"""Linear identities among columns, such as parts and their total, and products, which are linear in the logarithms."""
