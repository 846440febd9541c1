"""Makes the pictures in docs/images/. Run it with scripts/screenshots."""
