// Package jscheck checks the syntax of ES modules, in JavaScript or TypeScript,
// and wraps parts of them in new code without changing any original byte.
//
// One pipeline serves modules, patterns and wrappers. esbuild reprints the code
// in a normal form, without types; goja's parser turns that into a tree; and
// esbuild's source map leads from the tree back to the original bytes. No code
// is ever run.
//
// All functions are safe for concurrent use.
package jscheck

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/parser"
	"github.com/evanw/esbuild/pkg/api"
)

// A SyntaxError is the first reason why a module does not parse.
type SyntaxError struct {
	Name   string
	Line   int // from 1
	Column int // from 1, in characters
	Text   string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.Name, e.Line, e.Column, e.Text)
}

// Check reports whether src is a well-formed ES module. A name ending in .ts or
// .mts means TypeScript. It checks neither types nor the inside of regular
// expressions, and like esbuild it lets the stray comma of "(a,)" pass.
//
// The error is a [*SyntaxError], or wraps [ErrTooLarge].
func Check(name string, src []byte) error {
	_, _, err := compile(name, src)
	return err
}

// StripTypes turns TypeScript into readable JavaScript. It lowers no syntax and
// keeps unused declarations and imports, but drops most comments. Its errors
// are those of [Check].
func StripTypes(src []byte) ([]byte, error) {
	out, err := transform("input.ts", src, api.TransformOptions{
		Charset:     api.CharsetUTF8,
		TsconfigRaw: `{"compilerOptions": {"verbatimModuleSyntax": true}}`,
	})
	return out.Code, err
}

func isTypeScript(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".ts" || ext == ".mts"
}

// transform runs esbuild on a module that is within the limits.
func transform(name string, src []byte, options api.TransformOptions) (api.TransformResult, error) {
	if err := checkLimits(name, src); err != nil {
		return api.TransformResult{}, err
	}
	// The extension is what makes esbuild apply the strict rules of a module.
	options.Loader, options.Sourcefile = api.LoaderJS, "input.mjs"
	if isTypeScript(name) {
		options.Loader, options.Sourcefile = api.LoaderTS, "input.mts"
	}
	out := api.Transform(string(src), options)
	if len(out.Errors) == 0 {
		return out, nil
	}
	err := &SyntaxError{Name: name, Line: 1, Column: 1, Text: out.Errors[0].Text}
	if at := out.Errors[0].Location; at != nil {
		err.Line = at.Line
		err.Column = column(at.LineText[:min(at.Column, len(at.LineText))])
	}
	return api.TransformResult{}, err
}

// column returns the column of what follows the start of a line.
func column(before string) int {
	return utf8.RuneCountInString(strings.TrimPrefix(before, "\uFEFF")) + 1
}

// goja parses scripts only. Inside this function it accepts top-level await.
const scriptHead, scriptTail = "async function module(){", "\n}"

// compile returns the statements of the module's normal form, and that form.
func compile(name string, src []byte) (*ast.BlockStatement, api.TransformResult, error) {
	out, err := transform(name, src, api.TransformOptions{
		Format:         api.FormatESModule, // moves "export" off declarations
		TreeShaking:    api.TreeShakingFalse,
		LegalComments:  api.LegalCommentsNone,
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		// Lower what goja cannot read. Lowering templates makes `a` match "a".
		Supported: map[string]bool{
			"template-literal": false,
			"dynamic-import":   false,
			"import-meta":      false,
			"decorators":       !isTypeScript(name), // Node refuses them, so goja should too
		},
	})
	if err != nil {
		return nil, out, err
	}
	// Without the option, goja would open the file that a sourceMappingURL names.
	program, err := parser.ParseFile(nil, "", asScript(out.Code), 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok {
		return nil, out, locate(name, src, out, list[0])
	} else if err != nil {
		return nil, out, err
	}
	return program.Body[0].(*ast.FunctionDeclaration).Function.Body, out, nil
}

// locate places an error that goja found in the normal form in the original.
func locate(name string, src []byte, out api.TransformResult, cause *parser.Error) error {
	positions, err := decodeSourceMap(out.Map, out.Code)
	if err != nil {
		return err
	}
	at := positions.find(cause.Offset - len(scriptHead))
	line := src[lineStarts(src)[at.line]:]
	return &SyntaxError{name, int(at.line) + 1, column(string(line[:utf16Prefix(line, int(at.column))])), cause.Message}
}

// asScript rewrites esbuild's output for goja, keeping every offset: it blanks
// the hashbang, imports and exports, and spells "using" as "const". (To have
// esbuild lower "using" would move statements into blocks of its own making.)
func asScript(code []byte) []byte {
	script := slices.Concat([]byte(scriptHead), code, []byte(scriptTail))
	body := script[len(scriptHead):]
	if bytes.HasPrefix(code, []byte("#!")) {
		copy(body, "//")
	}
	blank := func(t token) {
		for i := t.start; i < t.end; i++ {
			body[i] = ' '
		}
	}
	var previous, beforePrevious token
	inClause := false // in an import or export; only those start a line with that word
	for t := range scan(code) {
		switch {
		case inClause || t.is(code, "import", "export") && (t.start == 0 || code[t.start-1] == '\n'):
			blank(t)
			inClause = !t.is(code, ";")
		case previous.is(code, "using") && t.kind == word && !t.is(code, "of", "in", "instanceof"):
			copy(body[previous.start:], "const")
			if beforePrevious.is(code, "await") {
				blank(beforePrevious)
			}
		}
		previous, beforePrevious = t, previous
	}
	return script
}
