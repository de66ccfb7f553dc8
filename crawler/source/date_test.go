package source

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var writtenDates = map[string][]string{
	"2026-03-04T00:00:00Z": {
		`"2026-03-04"`, `"2026/03/04"`, `" 2026/3/4 "`, `"2026.03.04"`, `"20260304"`, `20260304`, `"04.03.2026"`, `"4. 3. 2026"`, `"4 Mar 2026"`,
		`"March 4th, 2026"`, `"Wednesday, the 4th of March 2026"`, `"04-MAR-26"`, `"2026-Mar-04"`, `"2026年3月4日"`, `"２０２６－０３－０４"`,
		`46085`, `1772582400`, `"1772582400000"`, `"Mar 4, 2026 12:00 AM"`,
	},
	"2026-03-25T00:00:00Z": {`"25/03/2026"`, `"3/25/2026"`, `"25-03-2026"`, `"03.25.2026"`, `"3/25/26"`},
	"2026-09-09T00:00:00Z": {`"09/09/2026"`, `"9 Sept. 2026"`},
	"2026-03-04T15:30:00Z": {
		`"2026-03-04T15:30:00Z"`, `"2026-03-04T15:30"`, `"2026-03-04 15:30:00"`, `"2026-03-04T15:30:00,000+0000"`, `"2026-03-04T21:00:00+05:30"`,
		`"2026-03-04 16:30:00+01"`, `"2026-03-05 00:30:00 +0900 JST"`, `"20260304T153000Z"`, `"Wed, 04 Mar 2026 15:30:00 GMT"`, `"March 4, 2026 at 3:30\u202fp.m."`,
		`"Wed Mar  4 07:30:00 PST 2026"`, `"Wed Mar 4 10:30:00 2026 -0500"`, `"Wed Mar 04 2026 16:30:00 GMT+0100 (Central European Standard Time)"`,
	},
	"0001-01-01T00:00:00Z": {``, `null`, `""`, `" "`},
	"is ambiguous":         {`"03/04/2026"`, `"3-4-2026 10:00"`, `"26/03/04"`, `"04.03.26"`},
	"cannot be read": {
		`"yesterday"`, `"2026-02-30"`, `"2026-13-01"`, `"March 2026"`, `"2026"`, `"4 March"`, `"2026-03-04 25:00"`, `"2026-03-04 10:00 CST"`,
		`"0001-01-01T00:00:00Z"`, `"NaN"`, `0`, `true`, `[2026,3,4]`, `{"year":2026}`,
	},
}

func TestDatesAsPeopleWriteThem(t *testing.T) {
	for want, values := range writtenDates {
		for _, value := range values {
			date, err := parseDate([]byte(value))
			got := date.Format(time.RFC3339)
			if err != nil {
				got = err.Error()
			}
			if !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s, want %s", value, got, want)
			}
		}
	}
}

func TestADateIsReadRightOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 1800*rapid.IntRange(-24, 28).Draw(t, "zone"))
		moment := time.Unix(rapid.Int64Range(1e9, 3e9).Draw(t, "moment"), 0).In(zone)
		for layout, mayRefuse := range map[string]bool{
			time.RFC3339: false, time.RFC1123Z: false, time.RubyDate: false, "January 2, 2006 3:04:05 PM -07:00": false, "2006/1/2 15:04:05-0700": false,
			"1/2/2006 15:04:05 -0700": true, "02/01/2006 15:04:05 -0700": true, "06-01-02 15:04:05 -0700": true,
		} {
			text := moment.Format(layout)
			if got, err := parseDate([]byte(strconv.Quote(text))); err == nil && !got.Equal(moment) || err != nil && !mayRefuse {
				t.Fatalf("%s: got %s, %v", text, got, err)
			}
		}
	})
}

func FuzzParseDate(f *testing.F) {
	for _, values := range writtenDates {
		for _, value := range values {
			f.Add(value)
		}
	}
	f.Fuzz(func(t *testing.T, value string) {
		date, err := parseDate([]byte(value))
		if err != nil || date.IsZero() {
			return
		}
		if again, err := parseDate([]byte(strconv.Quote(date.Format(time.RFC3339Nano)))); err != nil || !again.Equal(date) {
			t.Errorf("%q gave %s, which gives %s, %v", value, date, again, err)
		}
	})
}
