package workflow

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pollux/pollux/workflow/internal/syntax"
)

// A Field is an input or a parameter, read from the tags of a struct field, which may be in an embedded struct:
//
//	Networks Input   `in:"networks" kinds:"networks,files" list:"true" help:"..."`
//	Labels   File    `in:"labels" file:"sets.gmt" optional:"true" help:"..."`
//	Restart  float64 `with:"restart" default:"0.5" min:"0.01" max:"0.99" help:"..."`
//	Moment   string  `with:"moment" default:"mean" oneof:"mean,variance" help:"..."`
//
// A parameter is a string, an int, a float64, a bool, a list of one of those, or a
// pointer to one, which is nil unless given. Any other needs a default, or is required.
type Field struct {
	Name, Help string
	IsInput    bool
	Required   bool
	// IsList says that several values are allowed.
	IsList bool

	// Kinds are the kinds of artifact that an Input takes.
	Kinds []string
	// File names the result that an input picks from a stage. It is all that a File, which has no Kinds, can be.
	File string
	// Beside names an earlier input. If this one is not given, it is that one's stage's File, if it has it.
	Beside string
	// Traced, from the tag traced:"true", gives an Input's members a Trace.
	Traced bool
	// Located, from the tag located:"true", labels folders of one name by the folders above them.
	Located bool

	// Type is string, int, float or bool.
	Type              string
	Default, Min, Max string
	OneOf             []string

	index []int
	// takesFolders is set for a command's input, which gets another command's empty folders too.
	takesFolders bool
}

var fieldCache sync.Map

func fieldsOf(spec reflect.Type) []Field {
	if cached, ok := fieldCache.Load(spec); ok {
		return cached.([]Field)
	}
	var fields []Field
	for _, declared := range reflect.VisibleFields(spec) {
		tag := declared.Tag
		f := Field{
			Name: tag.Get("in") + tag.Get("with"), Help: tag.Get("help"), IsInput: tag.Get("in") != "", index: declared.Index,
			Kinds: commaList(tag.Get("kinds")), File: tag.Get("file"), Beside: tag.Get("beside"), Traced: tag.Get("traced") != "", Located: tag.Get("located") != "",
			Default: tag.Get("default"), Min: tag.Get("min"), Max: tag.Get("max"), OneOf: commaList(tag.Get("oneof")),
		}
		if f.IsInput {
			f.Required, f.IsList = tag.Get("optional") == "", tag.Get("list") != ""
		} else {
			_, hasDefault := tag.Lookup("default")
			scalar := declared.Type
			f.IsList = scalar.Kind() == reflect.Slice
			if f.IsList || scalar.Kind() == reflect.Pointer {
				scalar = scalar.Elem()
			}
			f.Required, f.Type = !hasDefault && scalar == declared.Type, strings.TrimSuffix(scalar.Kind().String(), "64")
		}
		if f.Name != "" {
			fields = append(fields, f)
		}
	}
	fieldCache.Store(spec, fields)
	return fields
}

func commaList(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, ",")
}

// Allowed describes a parameter's values in words.
func (f Field) Allowed() string {
	text := map[string]string{"string": "text", "int": "a whole number", "float": "a number", "bool": "true or false"}[f.Type]
	switch {
	case f.OneOf != nil:
		text = "one of " + strings.Join(f.OneOf, ", ")
	case f.Min != "" && f.Max != "":
		text += " from " + f.Min + " to " + f.Max
	case f.Min != "":
		text += " of at least " + f.Min
	case f.Max != "":
		text += " of at most " + f.Max
	}
	return text
}

// set parses a value, or the default if that is nil, into the struct's field.
func (f Field) set(spec reflect.Value, value *syntax.Node) error {
	target := spec.FieldByIndex(f.index)
	if value == nil || value.Kind == syntax.Null {
		if f.Default == "" {
			return nil
		}
		value = &syntax.Node{Kind: syntax.Scalar, Text: f.Default}
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if !f.IsList {
		return f.setScalar(target, value)
	}
	items := value.Elements()
	if value.Kind == syntax.Scalar && value.IsFlag() { // a flag or a default
		items = flagList(value.Pos, value.Text)
	}
	for _, item := range items {
		target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
		if err := f.setScalar(target.Index(target.Len()-1), item); err != nil {
			return err
		}
	}
	return nil
}

// flagList reads a,b or [a, b].
func flagList(pos syntax.Pos, text string) (items []*syntax.Node) {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	for _, item := range commaList(text) {
		items = append(items, &syntax.Node{Pos: pos, Kind: syntax.Scalar, Text: strings.TrimSpace(item)})
	}
	return items
}

func (f Field) setScalar(target reflect.Value, value *syntax.Node) error {
	if value.Kind != syntax.Scalar {
		return fmt.Errorf("must be %s, not a list, a mapping or nothing", f.Allowed())
	}
	text := value.Text
	number, err := strconv.ParseFloat(text, 64)
	low, lowErr := strconv.ParseFloat(f.Min, 64)
	high, highErr := strconv.ParseFloat(f.Max, 64)
	ok := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) && (lowErr != nil || number >= low) && (highErr != nil || number <= high)
	switch f.Type {
	case "float":
		target.SetFloat(number + 0) // adding turns -0 into 0, for the key's sake
	case "int":
		whole, err := strconv.ParseInt(text, 10, 64)
		if err != nil { // 1e3 is whole too
			whole, ok = int64(number), ok && number == math.Trunc(number) && math.Abs(number) < 1<<53
		}
		target.SetInt(whole)
	case "bool":
		ok = strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
		target.SetBool(strings.EqualFold(text, "true"))
	default:
		if f.OneOf != nil && !slices.Contains(f.OneOf, text) {
			return fmt.Errorf("cannot be %q; %s", text, syntax.Suggest(text, f.OneOf))
		}
		ok = utf8.ValidString(text)
		target.SetString(text)
	}
	if !ok {
		return fmt.Errorf("must be %s, not %q", f.Allowed(), text)
	}
	return nil
}

// parseAs parses one value of the workflow's own, such as a number of retries.
func parseAs[T string | int | float64 | bool](value *syntax.Node, least string) (result T, err error) {
	target := reflect.ValueOf(&result).Elem()
	err = Field{Type: strings.TrimSuffix(target.Kind().String(), "64"), Min: least}.setScalar(target, value)
	return result, err
}

// KindAny lets an Input take the results of any stage.
const KindAny = "any"

func (f Field) isOneFile() bool { return f.File != "" && f.Kinds == nil }

// Flag is the field's flag in pollux stage.
func (f Field) Flag() string { return "--" + strings.ReplaceAll(f.Name, "_", "-") }
