package cli

import (
	"encoding/xml"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/pollux/pollux/stages"
	"github.com/pollux/pollux/workflow"
)

// documents are the files about a whole run, besides its record.
func documents(record *workflow.RunRecord) map[string][]byte {
	files := map[string][]byte{}
	maps.Copy(files, stages.SweepTables(record))
	if record.Checks != nil {
		files[workflow.JUnitFile], files[workflow.MarkdownFile] = junit(record), markdown(record)
	}
	return files
}

// title tells apart the checks on one metric.
func title(v workflow.Verdict) string { return v.Name() + " " + v.Rule }

func explanation(v workflow.Verdict) string {
	if v.Changes == nil {
		return v.Message
	}
	return v.Message + "; what changed: " + strings.Join(v.Changes, "; ")
}

// verdicts adds a failed stage to the checks, so that no summary of a broken run is all green.
func verdicts(record *workflow.RunRecord) (all []workflow.Verdict) {
	for _, e := range record.Stages {
		if e.Status == workflow.Failed {
			all = append(all, workflow.Verdict{Metric: e.ID, Rule: "run", Status: workflow.Failed, Message: e.Error})
		}
	}
	return append(all, record.Checks...)
}

type (
	testSuites struct {
		XMLName xml.Name  `xml:"testsuites"`
		Suite   testSuite `xml:"testsuite"`
	}
	testSuite struct {
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Errors   int        `xml:"errors,attr"`
		Skipped  int        `xml:"skipped,attr"`
		Cases    []testCase `xml:"testcase"`
	}
	testCase struct {
		Name    string       `xml:"name,attr"`
		Class   string       `xml:"classname,attr"`
		Failure *testMessage `xml:"failure"`
		Skipped *testMessage `xml:"skipped"`
		Output  string       `xml:"system-out"`
	}
	testMessage struct {
		Text string `xml:"message,attr"`
	}
)

func junit(record *workflow.RunRecord) []byte {
	suite := testSuite{Name: record.Workflow}
	for _, v := range verdicts(record) {
		c := testCase{Name: title(v), Class: record.Workflow, Output: v.Message}
		switch v.Status {
		case workflow.Failed:
			c.Failure, suite.Failures = &testMessage{explanation(v)}, suite.Failures+1
		case workflow.Skipped:
			c.Skipped, suite.Skipped = &testMessage{v.Message}, suite.Skipped+1
		}
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, c)
	}
	data, _ := xml.MarshalIndent(testSuites{Suite: suite}, "", " ") // texts and numbers always encode
	return append([]byte(xml.Header), append(data, '\n')...)
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$@#!:]")

func markdownText(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(printable(text)), " "), `\$0`)
}

func markdown(record *workflow.RunRecord) []byte {
	var statuses []workflow.Status
	var failures, others strings.Builder
	for _, v := range verdicts(record) {
		rows, status := &others, string(v.Status)
		statuses = append(statuses, v.Status)
		if v.Status == workflow.Failed {
			rows, status = &failures, "**failed**"
		}
		fmt.Fprintf(rows, "| %s | %s | %s |\n", markdownText(title(v)), status, markdownText(explanation(v)))
	}
	return fmt.Appendf(nil, "### %s: %s\n\n| Check | Status | Finding |\n|---|---|---|\n%s%s\nStages: %s.\n", markdownText(record.Workflow), counted(statuses), &failures, &others, tally(record))
}
