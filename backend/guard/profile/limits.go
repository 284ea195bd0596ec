package profile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	minCPU    = 0.01
	maxCPU    = 4096
	minMemory = 8 << 20
	minDisk   = 1 << 20
	minPids   = 4
	maxPids   = 1 << 22 // The kernel's own ceiling.
)

// number leaves out what strconv would also take: signs, exponents, hex, NaN.
const number = `(\d+\.?\d*|\.\d+)`

var (
	numberPattern = regexp.MustCompile(`^` + number + `$`)
	sizePattern   = regexp.MustCompile(`^` + number + `\s*([a-z]*)$`)
	daysPattern   = regexp.MustCompile(`^` + number + `d(.*)$`)
	unitSpacing   = regexp.MustCompile(`\s*([a-z]+)\s*`)
)

var sizeShifts = map[string]int{
	"b": 0,
	"k": 10, "kb": 10, "ki": 10, "kib": 10,
	"m": 20, "mb": 20, "mi": 20, "mib": 20,
	"g": 30, "gb": 30, "gi": 30, "gib": 30,
	"t": 40, "tb": 40, "ti": 40, "tib": 40,
}

// ParseSize reads a size such as 256m, 256MB, 256MiB or 0.5g, in bytes. All
// units are binary, and one is required.
func ParseSize(s string) (int64, error) {
	m := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(s)))
	if m == nil {
		return 0, badValue("%s is not a size", quote(s)).Hintf("write a positive number and a unit, such as 256m or 0.5g")
	}
	amount, unit := m[1], m[2]
	n, err := strconv.ParseFloat(amount, 64)
	shift, known := sizeShifts[unit]
	n = math.Ldexp(n, shift)
	switch {
	case err != nil || n >= math.MaxInt64:
		return 0, badValue("the size %s is too large", quote(s)).Hintf("write a smaller size, such as 20g")
	case unit == "" && n > 0:
		return 0, badValue("the size %s has no unit", quote(s)).Hintf("did you mean %s? The units are b, k, m, g and t", quote(amount+likelyUnit(n)))
	case unit != "" && !known:
		hint := "the units are b, k, m, g and t, as in 256m"
		if _, ok := sizeShifts[unit[:1]]; ok {
			hint = "did you mean " + quote(amount+unit[:1]) + "? The units are b, k, m, g and t"
		}
		return 0, badValue("the size %s has an unknown unit", quote(s)).Hintf("%s", hint)
	case n < 1:
		return 0, badValue("the size %s is less than a byte", quote(s)).Hintf("write a larger size, or leave it out for the default")
	}
	return int64(n), nil
}

// likelyUnit guesses, for a hint only, what a bare number was meant to count.
func likelyUnit(n float64) string {
	switch {
	case n < 32:
		return "g"
	case n < 1<<20:
		return "m"
	}
	return "b"
}

// formatSize writes n so that [ParseSize] reads it back.
func formatSize(n int64) string {
	for _, unit := range []string{"t", "g", "m", "k"} {
		if size := int64(1) << sizeShifts[unit]; n%size == 0 {
			return strconv.FormatInt(n/size, 10) + unit
		}
	}
	return strconv.FormatInt(n, 10) + "b"
}

// ParseCPU reads a number of CPUs, from 0.01 to 4096.
func ParseCPU(s string) (float64, error) {
	text := strings.TrimSpace(s)
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || !numberPattern.MatchString(text) || n < minCPU || n > maxCPU {
		return 0, badCPU(quote(s))
	}
	return n, nil
}

func badCPU(shown string) error {
	return badValue("%s is not a usable number of CPUs", shown).Hintf("write a number from %v to %v, such as 2 or 0.5", minCPU, maxCPU)
}

// ParseDuration reads a positive duration such as 90s, 1h30m or 2d. A bare
// number means seconds.
func ParseDuration(s string) (time.Duration, error) {
	text := unitSpacing.ReplaceAllString(strings.ToLower(strings.TrimSpace(s)), "$1")
	if numberPattern.MatchString(text) {
		text += "s"
	}
	d, ok := parseWithDays(text)
	if !ok || strings.ContainsAny(text, "+-") {
		return 0, badValue("%s is not a duration", quote(s)).Hintf("write a positive number and ms, s, m, h or d, such as 90s, 1h30m or 2d, up to 290 years")
	}
	if d <= 0 {
		return 0, badValue("the duration %s is zero", quote(s)).Hintf("write a longer one, such as 90s, or leave it out")
	}
	return d, nil
}

func parseWithDays(text string) (time.Duration, bool) {
	m := daysPattern.FindStringSubmatch(text)
	if m == nil {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	hourPerDay, err := time.ParseDuration(m[1] + "h")
	if err != nil {
		return 0, false
	}
	rest, err := time.ParseDuration("0s" + m[2])
	if err != nil || hourPerDay > (math.MaxInt64-rest)/24 {
		return 0, false
	}
	return 24*hourPerDay + rest, true
}

func parsePids(s string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(s))
	if err != nil || n == 0 {
		return 0, badPids(quote(s))
	}
	return n, CheckLimits(0, 0, 0, n)
}

func badPids(shown string) error {
	return badValue("%s is not a usable number of processes", shown).Hintf("write a whole number from %d to %d", minPids, maxPids)
}

func parseMemory(s string) (int64, error) {
	n, err := ParseSize(s)
	if err != nil {
		return 0, err
	}
	return n, CheckLimits(0, n, 0, 0)
}

func parseDisk(s string) (int64, error) {
	n, err := ParseSize(s)
	if err != nil {
		return 0, err
	}
	return n, CheckLimits(0, 0, n, 0)
}

// CheckLimits refuses limits under which no command could run. Zero is not set.
func CheckLimits(cpu float64, memory, disk int64, pids int) error {
	switch {
	case math.IsNaN(cpu) || cpu != 0 && (cpu < minCPU || cpu > maxCPU):
		return badCPU(strconv.FormatFloat(cpu, 'g', -1, 64))
	case memory != 0 && memory < minMemory:
		return badValue("a memory limit of %s is too low", formatSize(memory)).Hintf("allow at least %s", formatSize(minMemory))
	case disk != 0 && disk < minDisk:
		return badValue("a disk limit of %s is too low", formatSize(disk)).Hintf("allow at least %s", formatSize(minDisk))
	case pids != 0 && (pids < minPids || pids > maxPids):
		return badPids(strconv.Itoa(pids))
	}
	return nil
}
