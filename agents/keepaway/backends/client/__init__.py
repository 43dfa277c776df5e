"""Our players as UDP clients."""
