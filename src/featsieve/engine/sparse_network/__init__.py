"""The l2,1-2 network: training until rows are exactly zero, along a path of strengths."""
