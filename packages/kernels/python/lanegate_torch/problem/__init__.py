"""Problems: an operation as its cases, its inputs and a reference."""
