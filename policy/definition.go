package policy

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/toolward/toolward/catalog"
	"github.com/toolward/toolward/internal/guard/effect"
	"github.com/toolward/toolward/internal/guard/flow"
	"github.com/toolward/toolward/internal/text/plain"
)

// References can make validation take exponential time, so one call may follow
// only so many. Saying what is wrong costs far more than finding that something is.
const (
	baseSteps     = 10_000
	stepsPerValue = 20
	maxSteps      = 1_000_000
	explainSteps  = 2_000
	explainValues = 20_000
)

// A Definition is a tool as its server lists it, ready to check calls against.
// Its input schema is compiled on first use. It is safe for concurrent use.
type Definition struct {
	tool catalog.Tool

	once       sync.Once
	schema     *jsonschema.Schema // nil if there is nothing to check
	negation   *jsonschema.Schema // holds where schema does not, and collects no faults on the way
	properties map[string]any     // the top-level arguments that the schema names
	warnings   []string
	metered    bool // the schema has references

	classified sync.Once
	read       *effect.Tool
	followed   *flow.Tool

	meter sync.Mutex // held while steps is in use
	steps int        // the references that may still be followed
}

// NewDefinition wraps a tool. Keep the result for as long as the tool's digest stays the same.
func NewDefinition(tool catalog.Tool) *Definition { return &Definition{tool: tool} }

// Tool returns the tool that d was made from.
func (d *Definition) Tool() catalog.Tool { return d.tool }

// Assessment returns what the classifier concludes from the tool.
func (d *Definition) Assessment() catalog.Assessment { return d.reading().Assessment }

func (d *Definition) reading() *effect.Tool {
	d.classified.Do(func() {
		d.read = effect.NewTool(d.tool)
		d.followed = flow.NewTool(d.read, d.tool.Description)
	})
	return d.read
}

func (d *Definition) following() *flow.Tool {
	d.reading()
	return d.followed
}

// Warnings lists the parts of the input schema that are not checked, or are read in an older dialect's sense.
func (d *Definition) Warnings() []string {
	d.once.Do(d.compile)
	return slices.Clone(d.warnings)
}

func (d *Definition) compile() {
	if d.tool.InputSchema == nil {
		return
	}
	t, err := translateSchema(d.tool.InputSchema)
	if err == nil {
		d.warnings, d.metered = t.warnings, len(t.defs) > 0
		d.properties, _ = t.result["properties"].(map[string]any)
		t.defs["negation"] = map[string]any{"not": map[string]any{"$ref": "#"}}
		err = d.compileTranslated(t.result)
	}
	if err != nil {
		d.warnings = []string{"the input schema is not checked: " + plain.Clip(plain.Line(err.Error()), 300)}
	}
}

func (d *Definition) compileTranslated(schema map[string]any) (err error) {
	const name = "urn:toolward:input"
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{}) // which loads nothing
	c.AssertFormat()
	c.RegisterFormat(&jsonschema.Format{Name: stepFormat, Validate: d.step})
	if err := c.AddResource(name, schema); err != nil {
		return err
	}
	if d.negation, err = c.Compile(name + "#/$defs/negation"); err == nil {
		d.schema, err = c.Compile(name)
	}
	return err
}

var (
	errTooManySteps = errors.New("checking them follows more references than the limit allows; send less, or nest it less deeply")
	errUnexplained  = errors.New("they are too large to say where")
)

// step is called by the validator each time that it follows a reference.
func (d *Definition) step(any) error {
	if d.steps--; d.steps < 0 {
		return errTooManySteps
	}
	return nil
}

func (d *Definition) validate(args Arguments) error {
	if !d.metered && args.values <= explainValues {
		return d.schema.Validate(args.object)
	}
	d.meter.Lock()
	defer d.meter.Unlock()
	d.steps = min(baseSteps+stepsPerValue*args.values, maxSteps)
	switch fits := d.negation.Validate(args.object) != nil; {
	case d.steps < 0:
		return errTooManySteps
	case fits:
		return nil
	case args.values > explainValues:
		return errUnexplained
	}
	d.steps = explainSteps
	if err := d.schema.Validate(args.object); err != nil && d.steps >= 0 {
		return err
	}
	return errUnexplained
}

// objection says why the arguments do not fit the input schema, if they do not.
func (d *Definition) objection(args Arguments) (rule, why string) {
	if d.once.Do(d.compile); d.schema == nil {
		return "", ""
	}
	if found, read := d.twin(args); found != "" {
		return RuleArguments, twinMessage(found, read)
	}
	err := d.validate(args)
	if err == nil {
		return "", ""
	}
	faults := []string{err.Error()}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		faults = appendFaults(nil, invalid)
		slices.Sort(faults)
		faults = slices.Compact(faults)
	}
	return RuleSchema, "the arguments do not fit the tool's input schema: " + strings.Join(faults[:min(len(faults), 5)], "; ") + "."
}

// twin finds an argument that the schema does not name, beside one that it names in another letter case.
func (d *Definition) twin(args Arguments) (found, read string) {
	for key := range args.object {
		if d.properties[key] != nil {
			continue
		}
		for name := range d.properties {
			if _, given := args.object[name]; given && sameLetters(key, name) {
				return key, name
			}
		}
	}
	return "", ""
}

var english = sync.OnceValue(func() *message.Printer { return message.NewPrinter(language.English) })

// appendFaults words the innermost causes of a failed validation. They quote no
// value, because a message is kept in logs where values may not be.
func appendFaults(faults []string, e *jsonschema.ValidationError) []string {
	const enough = 100
	for i := 0; i < len(e.Causes) && len(faults) < enough; i++ {
		faults = appendFaults(faults, e.Causes[i])
	}
	if len(e.Causes) > 0 {
		return faults
	}
	var text string
	switch k := e.ErrorKind.(type) {
	case *kind.Pattern:
		text = "must match " + k.Want
	case *kind.Minimum:
		text = "must be at least " + ratText(k.Want)
	case *kind.Maximum:
		text = "must be at most " + ratText(k.Want)
	case *kind.ExclusiveMinimum:
		text = "must be more than " + ratText(k.Want)
	case *kind.ExclusiveMaximum:
		text = "must be less than " + ratText(k.Want)
	case *kind.MultipleOf:
		text = "must be a multiple of " + ratText(k.Want)
	default:
		text = k.LocalizedString(english())
	}
	at := strings.Join(append([]string{"args"}, e.InstanceLocation...), ".")
	return append(faults, plain.Line(fmt.Sprintf("%s: %s", plain.Clip(at, 100), plain.Clip(text, 300))))
}

func ratText(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}
