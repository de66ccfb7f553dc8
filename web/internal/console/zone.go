package console

import (
	"net/http"
	"regexp"
	"time"
	_ "time/tzdata" // a container may have no zones of its own
)

// zoneCookie holds the name of the browser's time zone. The console's script sets it.
const zoneCookie = "toolward_zone"

var zoneName = regexp.MustCompile(`^[A-Za-z]{1,20}(/[\w+-]{1,30}){1,2}$`)

// readersZone returns the time zone in which a page shows times and reads dates. It is UTC unless the browser names a known one.
func readersZone(r *http.Request) *time.Location {
	if cookie, err := r.Cookie(zoneCookie); err == nil && zoneName.MatchString(cookie.Value) {
		if zone, err := time.LoadLocation(cookie.Value); err == nil {
			return zone
		}
	}
	return time.UTC
}
