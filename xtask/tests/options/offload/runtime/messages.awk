{ print "const char *tiny_message_" $1 " = \"" $2 "\";" }
