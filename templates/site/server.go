package site

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/index/search"
	"github.com/toolward/toolward/internal/text/plain"
	"github.com/toolward/toolward/templates"
)

// Server is what a server's page shows.
type Server struct {
	catalog.Record
	Advice  Advice
	History History
	// Alternatives do the same job, the safer first.
	Alternatives []catalog.Summary
	// Filter narrows the list of tools, by text, category and risk.
	Filter search.Query
}

// toolsShown is how many tools are listed before the rest are folded away.
const toolsShown = 25

func (p Server) page() templates.Page {
	page := templates.Page{
		Title:       serverName(p.Summary) + ": tools unknown",
		Description: p.standing() + " " + p.Description,
		Path:        PagePath(p.Slug, ""),
		Feed:        FeedPath([]string{p.Slug}, false),
	}
	if p.Grade != "" {
		page.Title = fmt.Sprintf("%s: grade %s, %s", serverName(p.Summary), p.Grade, plain.Count(p.ToolCount, "tool"))
	} else if p.Observed != nil {
		page.Title = serverName(p.Summary) + ": no tools listed"
	}
	return page
}

// standing sums the server's tools up in a sentence.
func (p Server) standing() string {
	dangerous := 0
	for category, n := range p.Categories {
		if category.Dangerous() {
			dangerous += n
		}
	}
	switch {
	case p.Observed == nil:
		return "Its tools are unknown, so it has no grade. That does not make it safe."
	case slices.ContainsFunc(p.Texts, catalog.TextEntry.Hostile):
		return "Its instructions, prompts or resources show signs of being hostile."
	case p.ToolCount == 0:
		return "It listed no tools, so it has no grade."
	case p.ToolCount == 1:
		return "Its one tool " + abilities[p.Tools[0].Category] + "."
	case p.Categories[catalog.Read] == p.ToolCount:
		return "All " + plain.Number(p.ToolCount) + " of its tools only read."
	case dangerous == 0:
		return "None of its " + plain.Number(p.ToolCount) + " tools is known to delete, run code or move money."
	}
	return fmt.Sprintf("%s of its %s tools can delete, run code or move money.", plain.Number(dangerous), plain.Number(p.ToolCount))
}

// crawlable matches the ids that the crawl command takes and that a shell reads as one plain word.
var crawlable = regexp.MustCompile(`^(npm|pypi|github):@?\w[\w./-]{0,200}$`)

// crawlCommand is how visitors can get the server's tools for themselves, if there is a way.
func (p Server) crawlCommand() string {
	for _, pkg := range p.Packages {
		if id := pkg.Key(); crawlable.MatchString(id) && !strings.HasPrefix(id, "github:") {
			return "toolward crawl --probe " + id
		}
	}
	if crawlable.MatchString(p.ID) {
		return "toolward crawl " + p.ID
	}
	return ""
}

func (p Server) filtered() bool { return p.Filter != search.Query{} }

// listed returns the tools that pass the filter, riskiest first.
func (p Server) listed() (tools []search.Tool) {
	text := strings.ToLower(p.Filter.Text)
	for _, e := range p.Tools {
		if cmp.Or(p.Filter.Category, e.Category) != e.Category || cmp.Or(p.Filter.Risk, e.Risk) != e.Risk ||
			text != "" && !strings.Contains(strings.ToLower(e.Tool.Name+" "+e.Tool.Description), text) {
			continue
		}
		tools = append(tools, search.Tool{
			Server: p.Slug, Slug: e.Slug, Name: e.Tool.Name, Description: e.Tool.Description, Category: e.Category, Risk: e.Risk,
		})
	}
	slices.SortStableFunc(tools, func(a, b search.Tool) int {
		return cmp.Or(b.Risk.Rank()-a.Risk.Rank(), strings.Compare(a.Name, b.Name))
	})
	return tools
}

func (p Server) capabilities() []templates.Datum {
	data := templates.CategoryData(p.Categories)
	for i, d := range data {
		data[i].Href = withProfile(PagePath(p.Slug, "")+"?category="+d.Label, p.Advice.profile) + "#tools"
	}
	return data
}

func (p Server) slugOf(name string) string {
	if i := slices.IndexFunc(p.Tools, func(e catalog.Entry) bool { return e.Tool.Name == name }); i >= 0 {
		return p.Tools[i].Slug
	}
	return ""
}

// contextCost estimates the tokens that the definitions take up in a model's
// context: one for four ASCII characters, and one for each other character.
func (p Server) contextCost() string {
	quarters, schemaless := 0, false
	for _, e := range p.Tools {
		schemaless = schemaless || e.Tool.InputSchema == nil
		for _, text := range []string{e.Tool.Name, e.Tool.Description, string(e.Tool.InputSchema)} {
			for _, r := range text {
				if quarters++; r >= utf8.RuneSelf {
					quarters += 3
				}
			}
		}
	}
	tokens, unit := (quarters+3)/4, 1
	for tokens/unit >= 100 {
		unit *= 10
	}
	rounded := plain.Count((tokens+unit/2)/unit*unit, "token")
	if schemaless {
		return "At least " + rounded + "; some schemas are not known"
	}
	return "About " + rounded
}

// badgePath is the address of a server's badge.
func badgePath(server string) string { return "/badges/" + server + ".svg" }

// badgeFace returns the words on the right of a server's badge, their width in pixels and their background.
func badgeFace(grade catalog.Grade) (words string, width int, colour string) {
	if grade == "" {
		return "no grade", 64, "#535a70"
	}
	return "grade " + string(grade), 58, map[templates.Tone]string{
		templates.Good: "#1c6a48", templates.Caution: "#8a6400", templates.Warning: "#b04a0c", templates.Danger: "#ad1f33",
	}[templates.GradeTone(grade)]
}
