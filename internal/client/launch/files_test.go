package launch

import (
	"slices"
	"strings"
	"testing"

	"github.com/toolward/toolward/internal/client/clientconfig"
)

func TestOperandsLeaveOutTheServersCode(t *testing.T) {
	for line, want := range map[string][]string{
		"python /code":                         nil,
		"/usr/bin/python3.12 -u /code /data":   {"/data"},
		"python -m server /data":               {"/data"},
		"sh -c line /code":                     nil,
		"node /code":                           nil,
		"nodejs --inspect /code /data":         {"/data"},
		"npx -y tsx@latest /code /data":        {"/data"},
		"npx -y server /a /srv/node":           {"/a", "/srv/node"},
		"uv --directory /code run server /a":   {"/a"},
		"deno run -A /code /data":              {"/data"},
		"env A=b go run /code":                 nil,
		"/opt/server /data --cache /var/cache": {"/data"},
	} {
		if got := Operands(strings.Fields(line)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestViewOfAContainer(t *testing.T) {
	view := View(strings.Fields("docker run -v /home/u:/projects:ro --mount type=bind,src=/srv,dst=/projects/srv/ -v=./a:/a -v/b:/c --volume named:/data image"),
		clientconfig.Machine{Dir: "/work"})
	for inside, want := range map[string]string{
		"/projects/x": "/home/u/x", "/projects/srv/x": "/srv/x", "/projects-2": "/projects-2", "/a": "/work/a", "/c/x": "/b/x", "/data/x": "/data/x",
	} {
		if got := view.OnHost(inside); got != want {
			t.Errorf("%s: got %s, want %s", inside, got, want)
		}
	}
}
