#!/bin/sh
# A toy MCP server for the guide. It lists the tools in tools.json, and answers every call with "Done."
while read -r line; do
	id=$(printf '%s\n' "$line" | sed -nE 's/.*"id": ?("[^"]*"|[0-9]+).*/\1/p')
	case $line in
	*'"initialize"'*) reply='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1.0.0"}}' ;;
	*'"tools/list"'*) reply='"result":'$(tr -d '\n' <"$(dirname "$0")/tools.json") ;;
	*'"tools/call"'*) reply='"result":{"content":[{"type":"text","text":"Done."}]}' ;;
	*) reply='"error":{"code":-32601,"message":"Method not found"}' ;;
	esac
	[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
