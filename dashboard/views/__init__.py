"""The panels and controls around the map. Each reads the state, and none reads another."""
