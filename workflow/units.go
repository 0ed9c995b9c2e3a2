package workflow

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// ParseBytes reads a size with its unit.
func ParseBytes(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > 1<<62 || strings.Contains(text, ",") || size > 0 && strings.Trim(text, "0123456789. ") == "" {
		return 0, fmt.Errorf("must be a size with a unit, such as 500MB or 8GiB, not %q", text)
	}
	return int64(size), nil
}

// ParseDuration reads a time with its unit, which may be d for days.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		duration, err = time.ParseDuration(days + "h")
		duration = 24 * min(duration, 100_000*time.Hour)
	}
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("must be a time with a unit, such as 90s, 1h30m or 7d, not %q", text)
	}
	return duration, nil
}
