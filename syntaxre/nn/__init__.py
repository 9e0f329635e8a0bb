"""The graph, the layers over it and the CRF, in torch alone."""
