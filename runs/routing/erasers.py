from runs.guests.erasing import eraser
from runs.routing import corrections

eraser(corrections.erase_guest)
