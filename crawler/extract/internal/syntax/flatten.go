//go:build cgo

package syntax

/*
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

// The parts of tree-sitter's C interface that are used here. The Go binding links the library in.
typedef struct { uint32_t context[4]; const void *id, *tree; } node;
typedef struct { const void *tree, *id; uint32_t context[3]; } cursor;
typedef struct { uint32_t row, column; } point;
cursor ts_tree_cursor_new(node);
void ts_tree_cursor_delete(cursor *);
node ts_tree_cursor_current_node(const cursor *);
uint16_t ts_tree_cursor_current_field_id(const cursor *);
bool ts_tree_cursor_goto_first_child(cursor *);
bool ts_tree_cursor_goto_next_sibling(cursor *);
bool ts_tree_cursor_goto_parent(cursor *);
uint16_t ts_node_symbol(node);
uint32_t ts_node_start_byte(node);
uint32_t ts_node_end_byte(node);
point ts_node_start_point(node);
bool ts_node_is_error(node);
bool ts_node_is_missing(node);

typedef struct { uint32_t start, end, row; uint16_t symbol, field, depth; bool broken; } flat;

// walk lists up to most nodes in document order. It enters those whose symbol is open, or is none of the symbols.
static flat *walk(const void *root, const bool *open, size_t symbols, int deepest, size_t most, size_t *count) {
	cursor c = ts_tree_cursor_new(*(const node *)root);
	flat *list = NULL;
	size_t n = 0, room = 0;
	for (int depth = 0; depth >= 0 && n < most;) {
		if (n == room) {
			room = room ? 2 * room : 2048;
			flat *grown = realloc(list, room * sizeof(flat));
			if (!grown) {
				free(list);
				list = NULL;
				break;
			}
			list = grown;
		}
		node at = ts_tree_cursor_current_node(&c);
		uint16_t symbol = ts_node_symbol(at);
		list[n++] = (flat){ts_node_start_byte(at), ts_node_end_byte(at), ts_node_start_point(at).row,
			symbol, ts_tree_cursor_current_field_id(&c), depth, ts_node_is_error(at) || ts_node_is_missing(at)};
		if (depth < deepest && (symbol >= symbols || open[symbol]) && ts_tree_cursor_goto_first_child(&c)) {
			depth++;
			continue;
		}
		while (!ts_tree_cursor_goto_next_sibling(&c) && depth-- > 0) ts_tree_cursor_goto_parent(&c);
	}
	ts_tree_cursor_delete(&c);
	*count = n;
	return list;
}
*/
import "C"

import (
	"errors"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
)

// A flatNode is a node of a parse, as [flatten] lists it.
type flatNode struct {
	start, end, row      uint32
	symbol, field, depth uint16
	broken               bool
}

// This fails to compile unless the C and Go forms have one size, and the binding's node is the library's and a pointer.
var _, _ [0]bool = [unsafe.Sizeof(flatNode{}) - C.sizeof_flat]bool{}, [unsafe.Sizeof(sitter.Node{}) - C.sizeof_node - unsafe.Sizeof(uintptr(0))]bool{}

// flatten lists the nodes under root, up to one more than maxNodes, and enters those whose symbol is open.
// It makes one call into C, where the binding's cursor makes six for each node, which cost more than the parse.
func flatten(root *sitter.Node, open []bool, use func([]flatNode)) error {
	var count C.size_t
	start := *(*C.node)(unsafe.Pointer(root))
	list := C.walk(unsafe.Pointer(&start), (*C.bool)(unsafe.Pointer(&open[0])), C.size_t(len(open)), maxDepth, maxNodes+1, &count)
	if list == nil {
		return errors.New("there is no memory for its syntax")
	}
	defer C.free(unsafe.Pointer(list))
	use(unsafe.Slice((*flatNode)(unsafe.Pointer(list)), count))
	return nil
}
