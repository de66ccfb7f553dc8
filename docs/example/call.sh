#!/bin/sh
# Plays the agent in the guide: makes one call through the command in $SHOP, and prints the text of the answer.
# Usage: ./call.sh TOOL ARGUMENTS
$SHOP <<MESSAGES | sed -nE '/"id":2/{s/.*"(text|message)":"(([^"\\]|\\.)*)".*/\2/;s/\\"/"/g;p;}'
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"guide","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"$1","arguments":$2}}
MESSAGES
