"""Each imported operator over its schema's types, ranks, defaults and opsets, from seeds."""
