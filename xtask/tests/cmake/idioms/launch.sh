exec "$@" -DLAUNCHED
