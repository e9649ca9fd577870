"""Tables as people save them (`grid`, `cells`, `headers`, `sheet`), and one module for each sheet of a study."""
