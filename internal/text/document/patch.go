package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// Patch makes in a JSON document the changes that turn before into after. Those are two states of
// its data, both written by one encoder. Whatever they agree on keeps its spelling, and new values
// are laid out like their neighbours. The comments of a value that goes stay where it was.
func (d *Document) Patch(before, after []byte) error {
	// The line feed ends a comment on the last line.
	tree, errTree := hujson.Parse(append(bytes.Clone(d.text), '\n'))
	old, errOld := hujson.Parse(before)
	current, errCurrent := hujson.Parse(after)
	if errors.Join(errTree, errOld, errCurrent) != nil {
		return errLayout
	}
	p := patcher{newline: d.newline(), indent: "  "}
	if items := itemsOf(tree); len(items) > 0 {
		p.indent = cmp.Or(strings.TrimLeft(p.gap(*items[0].lead()), "\r\n"), p.indent)
	}
	p.patch(&tree, old, current, p.newline)
	return d.load(bytes.TrimSuffix(tree.Pack(), []byte("\n")))
}

// A patcher knows a document's line end and one step of its indentation. Its methods take a gap:
// the line end and indentation before a value that starts a line, and nothing for any other.
type patcher struct{ newline, indent string }

// An item is an object's member, or an array's element, which has no name.
type item hujson.ObjectMember

// lead returns the comments and white space before the item.
func (it *item) lead() *hujson.Extra {
	if it.Name.Value != nil {
		return &it.Name.BeforeExtra
	}
	return &it.Value.BeforeExtra
}

func (it item) key() string { return it.Name.Value.(hujson.Literal).String() }

func itemsOf(v hujson.Value) (items []item) {
	switch container := v.Value.(type) {
	case *hujson.Object:
		for _, m := range container.Members {
			items = append(items, item(m))
		}
	case *hujson.Array:
		for _, element := range container.Elements {
			items = append(items, item{Value: element})
		}
	}
	return items
}

func byKey(v hujson.Value) map[string]hujson.Value {
	values := map[string]hujson.Value{}
	for _, it := range itemsOf(v) {
		values[it.key()] = it.Value
	}
	return values
}

// written returns a value's text, without what surrounds it.
func written(v hujson.Value) string { return hujson.Value{Value: v.Value}.String() }

func (p patcher) patch(v *hujson.Value, before, after hujson.Value, gap string) {
	if before.Value == nil { // the encoder left it out
		before = *v
	}
	if written(before) == written(after) {
		return
	}
	alike := v.Value.Kind() == before.Value.Kind() && v.Value.Kind() == after.Value.Kind()
	switch container := v.Value.(type) {
	case *hujson.Object:
		if alike {
			items, gone, added := p.patchMembers(itemsOf(*v), before, after)
			container.Members = nil
			for _, it := range p.arrange(items, gone, added, &container.AfterExtra, gap) {
				container.Members = append(container.Members, hujson.ObjectMember(it))
			}
			return
		}
	case *hujson.Array:
		if alike && len(container.Elements) == len(itemsOf(before)) {
			items, gone, added := p.patchElements(itemsOf(*v), itemsOf(before), itemsOf(after))
			container.Elements = nil
			for _, it := range p.arrange(items, gone, added, &container.AfterExtra, gap) {
				container.Elements = append(container.Elements, it.Value)
			}
			return
		}
	}
	v.BeforeExtra = append(slices.Clip(v.BeforeExtra), commentsIn(written(*v), cmp.Or(gap, p.newline))...)
	v.Value = p.layOut(after, gap)
}

// patchMembers patches the members that stay, and returns which go and which are new.
func (p patcher) patchMembers(items []item, before, after hujson.Value) (_ []item, gone []bool, added []item) {
	old, current := byKey(before), byKey(after)
	for i, it := range items {
		value, stays := current[it.key()]
		if stays {
			p.patch(&items[i].Value, old[it.key()], value, p.gap(*it.lead()))
		}
		gone = append(gone, !stays && old[it.key()].Value != nil)
		delete(current, it.key())
	}
	for _, it := range itemsOf(after) {
		was := old[it.key()]
		if _, missing := current[it.key()]; missing && (was.Value == nil || written(was) != written(it.Value)) {
			added = append(added, it)
		}
	}
	return items, gone, added
}

// patchElements is patchMembers for an array. Elements are matched by their place
// if their number stays the same, and otherwise by their text.
func (p patcher) patchElements(items, before, after []item) (_ []item, gone []bool, added []item) {
	byPlace := len(before) == len(after)
	for i, it := range items {
		stays := byPlace || len(after) > 0 && written(before[i].Value) == written(after[0].Value)
		if stays {
			p.patch(&items[i].Value, before[i].Value, after[0].Value, p.gap(*it.lead()))
			after = after[1:]
		}
		gone = append(gone, !stays)
	}
	return items, gone, after
}

// arrange returns a container's items without those that are gone, and with the added ones last.
// Closing is what stands before the container's closing bracket.
func (p patcher) arrange(items []item, gone []bool, added []item, closing *hujson.Extra, gap string) (kept []item) {
	itemGap, trailingComma := "", false
	if n := len(items); n > 0 {
		itemGap, trailingComma = p.gap(*items[n-1].lead()), items[n-1].Value.AfterExtra != nil
	} else if gap != "" && len(added) > 0 {
		itemGap, *closing = gap+p.indent, joinBlanks(*closing, hujson.Extra(gap))
	}
	var left hujson.Extra // what the items that went have left behind
	for i, it := range items {
		if i > 0 && gone[i-1] {
			*it.lead() = joinBlanks(left, *it.lead())
		}
		if !gone[i] {
			kept, left = append(kept, it), nil
			continue
		}
		left, *it.lead() = *it.lead(), nil
		left = append(slices.Clip(left), commentsIn(it.Name.String()+it.Value.String(), cmp.Or(p.gap(left), p.newline))...)
	}
	if len(left) > 0 && string(left) != " " {
		*closing = joinBlanks(left, *closing)
	}
	for _, it := range added {
		comments := bytes.TrimRight(*closing, " \t\r\n")
		// A comment may run to the end of its line, so an item after one starts a line.
		separator := itemGap
		if len(comments) > 0 {
			separator = cmp.Or(itemGap, p.gap(*closing), " ")
		} else if len(kept) > 0 {
			separator = cmp.Or(itemGap, " ")
		}
		it.Value = hujson.Value{BeforeExtra: hujson.Extra(" "), Value: p.layOut(it.Value, itemGap)}
		*it.lead(), *closing = slices.Concat(comments, []byte(separator)), (*closing)[len(comments):]
		kept = append(kept, it)
	}
	if len(kept) > 0 {
		// The last item is followed by a comma if its AfterExtra is not nil.
		last := &kept[len(kept)-1].Value
		if trailingComma {
			last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
		} else {
			last.AfterExtra, *closing = nil, slices.Concat(last.AfterExtra, *closing)
		}
	}
	return kept
}

// joinBlanks joins two runs of comments and white space, leaving no empty line between them.
func joinBlanks(a, b hujson.Extra) hujson.Extra {
	b = bytes.TrimLeft(b, " \t")
	if len(b) > 0 && (b[0] == '\r' || b[0] == '\n') {
		a = bytes.TrimRight(a, " \t\r\n")
	}
	return slices.Concat(a, b)
}

// gap returns the gap of a value that follows a run of comments and white space.
func (p patcher) gap(lead hujson.Extra) string {
	blank := lead[len(bytes.TrimRight(lead, " \t\r\n")):]
	if i := bytes.LastIndexByte(blank, '\n'); i >= 0 {
		return p.newline + string(blank[i+1:])
	}
	return ""
}

// layOut writes a new value: indented if it starts a line, and otherwise on one.
func (p patcher) layOut(v hujson.Value, gap string) hujson.Literal {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(written(v)), "", p.indent) // an encoder wrote it
	if gap != "" {
		return bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte(gap))
	}
	var line []byte
	for part := range bytes.Lines(indented.Bytes()) {
		line = append(line, bytes.TrimSpace(part)...)
		if bytes.HasSuffix(line, []byte(",")) {
			line = append(line, ' ')
		}
	}
	return line
}
