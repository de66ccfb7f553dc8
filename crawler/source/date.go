package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

const maxDate = 100 // bytes

var errNoDate = errors.New(`cannot be read; write it as "2026-03-04" or "2026-03-04T15:30:00Z"`)

var (
	compactDate     = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(?:[t_ -]?(\d\d)(\d\d)(\d\d)(z|[+-]\d{2,4})?)?$`)
	timeOfDay       = regexp.MustCompile(`t?(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\b\.?)?(?: ?(?:gmt|utc)?([+-])(\d\d?):?(\d\d)?\b(?: [a-z]+$| \(.*\)$)?)?`)
	offsetAfterYear = regexp.MustCompile(`^(.*:\d\d) (\d{4}) ([+-]\d{4})$`) // as git prints it
	dottedDate      = regexp.MustCompile(`^\d+\. ?\d+\. ?\d+`)
	dateToken       = regexp.MustCompile(`\d+|[^\d\s,./‐–年月日-]+`)
)

// zones holds the hours east of UTC. It leaves out the names that several zones share, such as CST, IST and BST.
var zones = map[string]int{
	"z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9,
	"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}

// parseDate reads a JSON value as a moment, in UTC unless it names a zone. One that is absent or empty gives the zero time.
// It guesses nothing: an error completes "the date …" with the cause and the fix.
func parseDate(value json.RawMessage) (t time.Time, err error) {
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value) // a number, or what will be no date
	}
	text = strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " ")
	if m := compactDate.FindStringSubmatch(text); m != nil {
		text = fmt.Sprintf("%s-%s-%s %s:%s:%s%s", m[1], m[2], m[3], cmp.Or(m[4], "00"), cmp.Or(m[5], "00"), cmp.Or(m[6], "00"), m[7])
	}
	if text == "" {
		return time.Time{}, nil
	} else if len(text) > maxDate {
		return time.Time{}, errNoDate
	} else if n, err := strconv.ParseFloat(text, 64); err == nil {
		return countedDate(n)
	}
	if t, err = writtenDate(text); err == nil && (t.Year() < 1970 || t.Year() > 2199) {
		return time.Time{}, errNoDate
	}
	return t, err
}

// countedDate reads a spreadsheet's days, or Unix seconds or milliseconds. Their ranges since 2001 do not overlap.
func countedDate(n float64) (time.Time, error) {
	switch {
	case n >= 36_892 && n < 73_051:
		return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * 24 * float64(time.Hour))).Round(time.Second), nil
	case n >= 1e9 && n < 4e9:
		return time.UnixMilli(int64(n * 1000)).UTC(), nil
	case n >= 1e12 && n < 4e12:
		return time.UnixMilli(int64(n)).UTC(), nil
	}
	return time.Time{}, errNoDate
}

func writtenDate(text string) (time.Time, error) {
	var sinceMidnight time.Duration
	text = offsetAfterYear.ReplaceAllString(text, "$1 $3 $2")
	if m := timeOfDay.FindStringSubmatch(text); m != nil {
		var ok bool
		if sinceMidnight, ok = clockTime(m); !ok {
			return time.Time{}, errNoDate
		}
		text = strings.Replace(text, m[0], " ", 1)
	}
	var numbers []string
	var month time.Month
	for _, token := range dateToken.FindAllString(text, -1) {
		hours, isZone := zones[token]
		switch {
		case token[0] >= '0' && token[0] <= '9':
			numbers = append(numbers, token)
		case isZone:
			sinceMidnight -= time.Duration(hours) * time.Hour
		case month == 0 && monthNamed(token) != 0:
			month = monthNamed(token)
		case !isFiller(token):
			return time.Time{}, errNoDate
		}
	}
	day, err := calendarDay(numbers, month, dottedDate.MatchString(text))
	return day.Add(sinceMidnight), err
}

// clockTime turns a match of timeOfDay into the time since midnight in UTC.
func clockTime(m []string) (d time.Duration, ok bool) {
	hour, minute, half := number(m[1]), number(m[2]), m[4]
	seconds, err := time.ParseDuration("0" + strings.Replace(m[3], ",", ".", 1) + "s")
	offset := time.Duration(number(m[6]))*time.Hour + time.Duration(number(m[7]))*time.Minute
	ok = err == nil && hour < 24 && minute < 60 && seconds < time.Minute && (half == "" || hour <= 12) && offset <= 14*time.Hour
	if half != "" {
		hour %= 12
	}
	if half == "p" {
		hour += 12
	}
	if m[5] == "-" {
		offset = -offset
	}
	return time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + seconds - offset, ok
}

// calendarDay returns the one day that the numbers, with a month's name or without, can stand for.
func calendarDay(numbers []string, month time.Month, dotted bool) (time.Time, error) {
	var readings [][3]string // year, month, day
	switch n, named := numbers, strconv.Itoa(int(month)); {
	case month != 0 && len(n) == 2 && len(n[0]) == 4:
		readings = [][3]string{{n[0], named, n[1]}}
	case month != 0 && len(n) == 2:
		readings = [][3]string{{n[1], named, n[0]}}
	case month != 0 || len(n) != 3:
	case len(n[0]) == 4:
		readings = [][3]string{{n[0], n[1], n[2]}}
	case dotted && len(n[2]) == 4 && number(n[1]) <= 12: // where dates have dots, the day comes first
		readings = [][3]string{{n[2], n[1], n[0]}}
	default:
		readings = [][3]string{{n[2], n[0], n[1]}, {n[2], n[1], n[0]}, {n[0], n[1], n[2]}}
	}
	var days []string
	for _, r := range readings {
		if len(r[0]) == 2 {
			r[0] = "20" + r[0]
		}
		if day, err := time.Parse("2006-1-2", strings.Join(r[:], "-")); err == nil && !slices.Contains(days, day.Format(time.DateOnly)) {
			days = append(days, day.Format(time.DateOnly))
		}
	}
	switch len(days) {
	case 0:
		return time.Time{}, errNoDate
	case 1:
		return time.Parse(time.DateOnly, days[0])
	}
	return time.Time{}, fmt.Errorf(`is ambiguous; write "%s", whichever is meant`, strings.Join(days, `" or "`))
}

// number reads the few digits that a pattern has matched. None give 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word)
}

func monthNamed(word string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return month
		}
	}
	return 0
}

func isFiller(word string) bool {
	for day := range time.Weekday(7) {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return slices.Contains([]string{"st", "nd", "rd", "th", "of", "at", "the"}, word)
}
