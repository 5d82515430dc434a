"""Times every command and its Python call, and the speed targets against their yardsticks."""
