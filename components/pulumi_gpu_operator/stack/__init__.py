"""The whole description of a cluster. It composes the products, and holds the rules that span two of them."""
