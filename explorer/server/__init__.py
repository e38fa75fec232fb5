"""The routes that feed the page, and who may use them."""
