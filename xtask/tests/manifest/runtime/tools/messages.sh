sed 's/.*/MESSAGE("&")/' "$1"
