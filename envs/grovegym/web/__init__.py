"""Games in a browser: their own kernels as WebAssembly, and the pages that run them."""
