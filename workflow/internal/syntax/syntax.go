// Package syntax turns YAML into a tree of text with positions. It leaves the
// meaning of every scalar to the caller, who knows its declared type.
package syntax

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"
)

// A Kind is the shape of a Node.
type Kind int

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is a value, with aliases and merge keys resolved.
type Node struct {
	Pos
	Kind Kind
	Text string
	// Items are a List's elements, or the values of a Map's Keys.
	Items, Keys []*Node
	// IsPath marks the value of a parameter that was declared a path.
	IsPath bool
}

// Get returns a Map's value for key, or nil.
func (n *Node) Get(key string) *Node {
	if at := slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key }); at >= 0 {
		return n.Items[at]
	}
	return nil
}

// Elements returns a List's items, nothing for Null or nil, and any other node as a list of one.
func (n *Node) Elements() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Flat returns a Scalar's text, or a List's in brackets.
func (n *Node) Flat() string {
	if n.Kind != List {
		return n.Text
	}
	texts := make([]string, len(n.Items))
	for i, item := range n.Items {
		texts[i] = item.Flat()
	}
	return "[" + strings.Join(texts, ",") + "]"
}

var yamlError = regexp.MustCompile(`^yaml: (line \d+: )?`)

// Parse reads the one document in problems.Source. It returns nil if that has problems.
func Parse(file string, problems *Problems) *Node {
	decoder := yaml.NewDecoder(strings.NewReader(problems.Source))
	var document, second yaml.Node
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		problems.Add(Pos{file, 1, 1}, "the file is empty; start from a copy of a bundled workflow: pollux init quickstart")
		return nil
	}
	if err == nil {
		err = decoder.Decode(&second)
		if err == nil && second.Content[0].Tag != "!!null" {
			problems.Add(Pos{file, second.Line, second.Column}, "a second YAML document; a file holds one workflow")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		explain(file, err, problems)
	}
	if problems.Err() != nil {
		return nil
	}
	// Honest use of aliases stays far below this budget.
	c := converter{file: file, problems: problems, budget: 100_000 + 10*len(problems.Source)}
	if root := c.convert(document.Content[0], 0); problems.Err() == nil {
		return root
	}
	return nil
}

var bareInterpolation = regexp.MustCompile(`[\[{][^"']*?(\$\{)`)

// explain adds the parser's error. That names the line where the enclosing block
// starts, so the fault is sought as the first line at which the same error appears.
func explain(file string, err error, problems *Problems) {
	lines := strings.SplitAfter(problems.Source, "\n")
	at := sort.Search(len(lines)-1, func(last int) bool {
		prefixErr := yaml.Unmarshal([]byte(strings.Join(lines[:last+1], "")), new(yaml.Node))
		return prefixErr != nil && yamlError.ReplaceAllString(prefixErr.Error(), "") == yamlError.ReplaceAllString(err.Error(), "")
	})
	line, fix := lines[at], "check the indentation, brackets and quotes"
	column := len(line) - len(strings.TrimLeft(line, " "))
	if match := bareInterpolation.FindStringSubmatchIndex(line); match != nil {
		column, fix = match[2], "inside [] or {}, put quotes around a value with ${name}"
	} else if strings.HasPrefix(line[column:], "\t") {
		fix = "indent with spaces, not tabs"
	}
	problems.Add(Pos{file, at + 1, column + 1}, "not valid YAML: %s; %s", yamlError.ReplaceAllString(err.Error(), ""), fix)
}

type converter struct {
	file     string
	problems *Problems
	budget   int
}

func (c *converter) convert(from *yaml.Node, depth int) *Node {
	n := &Node{Pos: Pos{c.file, from.Line, from.Column}}
	c.budget--
	if c.budget < 0 || depth > 100 {
		if c.problems.Err() == nil {
			c.problems.Add(n.Pos, "the aliases or the nesting expand without bound; use params and sweep for repetition")
		}
		c.budget = -1
		return n
	}
	switch from.Kind {
	case yaml.AliasNode:
		return c.convert(from.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			n.Items = append(n.Items, c.convert(item, depth+1))
		}
	case yaml.MappingNode:
		c.fillMap(n, from, depth)
	default:
		if from.Tag != "!!null" {
			n.Kind, n.Text = Scalar, from.Value
		}
	}
	return n
}

func (c *converter) fillMap(n *Node, from *yaml.Node, depth int) {
	n.Kind = Map
	var merged []*Node
	lines := make(map[string]int, len(from.Content)/2)
	for pair := range slices.Chunk(from.Content, 2) {
		key, value := c.convert(pair[0], depth+1), c.convert(pair[1], depth+1)
		switch {
		case pair[0].Tag == "!!merge":
			merged = append(merged, value.Elements()...)
		case key.Kind != Scalar && c.budget >= 0:
			c.problems.Add(key.Pos, "a key must be a name")
		case lines[key.Text] > 0 && c.budget >= 0:
			c.problems.Add(key.Pos, "duplicate key %q, first on line %d; rename or remove one", key.Text, lines[key.Text])
		default:
			lines[key.Text], n.Keys, n.Items = key.Line, append(n.Keys, key), append(n.Items, value)
		}
	}
	for _, other := range merged {
		if other.Kind != Map && c.budget >= 0 {
			c.problems.Add(other.Pos, "<< takes a mapping, or a list of them")
		}
		for i, key := range other.Keys {
			if lines[key.Text] == 0 {
				lines[key.Text], n.Keys, n.Items = key.Line, append(n.Keys, key), append(n.Items, other.Items[i])
			}
		}
	}
}
