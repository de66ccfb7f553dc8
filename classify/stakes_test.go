package classify_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/classify"
	"github.com/toolward/toolward/classify/internal/training"
)

func assessExample(t *testing.T, example string) catalog.Assessment {
	t.Helper()
	samples, err := training.ParseExamples("O " + example)
	if err != nil {
		t.Fatal(err)
	}
	return assess(t, string(samples[0].Tool.Raw))
}

func TestHighStakesWrites(t *testing.T) {
	for example, want := range map[string]bool{
		"merge_pull_request(owner,repo,pullNumber) Merge a pull request": true,
		"merge_merge_request()": true,
		"set_config_value(key,value) Set a configuration value by key":                                 true,
		"update_settings(settings) Update settings such as the allowed folders and blocked commands":   true,
		"add_collaborator(repo,user) Add a collaborator to a repository":                               true,
		"add_to_whitelist(entry) Add an entry to the whitelist":                                        true,
		"assign_role(user,role) Assign a role to a user":                                               true,
		"create_firewall_rule(port,source) Create a firewall rule":                                     true,
		"accept_mr(project,iid) Accept a merge request into its target branch.":                        true,
		"complete_pr(id) Completes a pull request, squashing its commits into main.":                   true,
		"update_settings(key,value) Change this server's settings, such as the folders it may access.": true,
		"update_settings(theme) Change the user's settings":                                            false,
		"complete_task(id) Complete a task of a pull request":                                          false,
		"create_merge_request(title) Create a merge request":                                           false,
		"merge_cells(range) Merge the cells of a range":                                                false,
		"update_chart_config(id,config) Update a chart's configuration":                                false,
		"list_roles() List roles":                                                                      false,
		"create_issue(owner,repo,title) Create an issue":                                               false,
	} {
		if a := assessExample(t, example); a.Has(catalog.HighStakes) != want || want && a.Risk != catalog.RiskHigh {
			t.Errorf("%s: got %s, %s, %v", example, a.Category, a.Risk, a.Flags)
		}
	}
}

func TestReasonSaysThatAFileIsOverwritten(t *testing.T) {
	for example, want := range map[string]bool{
		"write_file(path,content) Create a new file or completely overwrite an existing file": true,
		"write_file(path,content)":                                          true,
		"save_text(path,text) Save text to a file":                          true,
		"get_attachment(id,outputPath) Download an attachment":              true,
		"write_file(path,content) Writes a file. It never overwrites one.":  false,
		"write_file(path,content) Writes a file. Fails if the path exists.": false,
		"append_file(path,content) Write text to the end of a file":         false,
		"save_text(file_path,text) Save text at the given path.":            true,
		"read_file(path) Read a file":                                       false,
	} {
		if reason := assessExample(t, example).Reason; strings.Contains(reason, "can overwrite") != want {
			t.Errorf("%s: %s", example, reason)
		}
	}
}

func TestTheRestOfAServerOnlyAddsFlags(t *testing.T) {
	examples, err := training.Examples()
	if err != nil {
		t.Fatal(err)
	}
	var tools []catalog.Tool
	for _, s := range examples {
		tools = append(tools, catalog.Tool{Name: s.Tool.Name})
	}
	added := 0
	for server := range slices.Chunk(tools, 12) {
		for i, got := range classify.Tools(server) {
			alone := classify.Tool(server[i])
			if slices.ContainsFunc(alone.Flags, func(f catalog.Flag) bool { return !got.Has(f) }) || !strings.HasPrefix(got.Reason, alone.Reason) {
				t.Errorf("%s: got %v in company, and %v alone", got.Name, got.Flags, alone.Flags)
			}
			added += len(got.Flags) - len(alone.Flags)
			if got.Flags, got.Reason = alone.Flags, alone.Reason; !reflect.DeepEqual(got, alone) {
				t.Errorf("got %+v in company, and %+v alone", got, alone)
			}
		}
	}
	if added == 0 {
		t.Error("no tool gained a flag from its company")
	}
}
