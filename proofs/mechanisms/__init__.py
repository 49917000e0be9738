"""From a function and a neighbour space to closed forms, a certificate and a verdict."""
