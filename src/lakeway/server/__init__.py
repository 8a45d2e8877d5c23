"""The studio's server: a thin shell over `Project`."""
