package workflow

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
)

// MetricsFile is, if a stage writes it, a flat JSON object of numbers: the stage's metrics.
const MetricsFile = "metrics.json"

// ParseMetrics reads a MetricsFile. It never fails, as hours of work must not be lost to a metric, but says what it passed over.
func ParseMetrics(text []byte) (metrics map[string]float64, problems []string) {
	var values Values
	if json.Unmarshal(notFinite.ReplaceAll(text, []byte(": null")), &values) != nil {
		problems = append(problems, MetricsFile+" is not a JSON object, so it gives no metrics")
	}
	metrics = map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value, err := strconv.ParseFloat(string(values[name]), 64); err == nil {
			metrics[name] = value
		} else {
			problems = append(problems, fmt.Sprintf("the metric %s is not a finite number, and counts as missing", name))
		}
	}
	return metrics, problems
}

// Python writes these, which are not JSON.
var notFinite = regexp.MustCompile(`:\s*-?(NaN|Infinity)\b`)
