"""The thin build: small stand-ins for torch's headers, over a runtime library that is built once."""
