char heap[HEAP];
