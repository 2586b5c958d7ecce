package rules

import (
	"embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

//go:embed js
var sources embed.FS

// Plugin returns the ES module that gives an unpatched DSH the behaviour of the
// patch, for a row in DSH's home. Its bytes change only when its code does.
func Plugin() ([]byte, error) {
	return plugin("retry-five", "Written by dsh-retry-five. Remove it with: dsh-retry-five restore --route plugin")
}

// Bundle returns the same module for the package that DSH installs itself. It
// has another name, by which it knows to stand aside for the home's.
func Bundle() ([]byte, error) {
	return plugin("dsh-retry-five", "Generated from the TypeScript in patcher/internal/rules/js. Do not edit.")
}

func plugin(name, comment string) ([]byte, error) {
	code, err := build(sources.ReadFile, `export * from "./mount-plugin.ts"`, api.BuildOptions{
		Format: api.FormatESModule,
		Define: map[string]string{"PLUGIN_NAME": strconv.Quote(name)},
	})
	return fmt.Appendf(nil, "// %s\n%s", comment, code), err
}

// A mount gives the statements that declare the function which a package's
// edits call, with all that it imports.
type mount struct{ javascript, typescript func() ([]byte, error) }

// newMount takes the file of js/ that exports the function as "mount", its name in the
// patched module, which gains no other, and its type as far as the edits need one.
func newMount(file, name, signature string) mount {
	bundled := func(declaration string, options api.BuildOptions) func() ([]byte, error) {
		return sync.OnceValues(func() ([]byte, error) {
			options.Format = api.FormatIIFE
			code, err := build(sources.ReadFile, fmt.Sprintf(`import { mount } from "./%s"; %s = mount`, file, name), options)
			return append([]byte(declaration), code...), err
		})
	}
	// A checkout's build checks types. On one line our code can be exempt, so no release's types can break that build.
	oneLine := api.BuildOptions{MinifyWhitespace: true, Supported: map[string]bool{"template-literal": false}}
	return mount{
		javascript: bundled(fmt.Sprintf("let %s;\n", name), api.BuildOptions{}),
		typescript: bundled(fmt.Sprintf("let %s: %s;\n// @ts-ignore\n", name, signature), oneLine),
	}
}

// build bundles entry with the modules of js/ that it imports, without comments.
func build(read func(name string) ([]byte, error), entry string, options api.BuildOptions) ([]byte, error) {
	options.Stdin = &api.StdinOptions{Contents: entry}
	options.Bundle, options.Charset = true, api.CharsetUTF8
	options.Plugins = []api.Plugin{{Name: "embedded", Setup: func(on api.PluginBuild) {
		on.OnResolve(api.OnResolveOptions{Filter: "."}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
			return api.OnResolveResult{Namespace: "js", Path: path.Clean(args.Path)}, nil
		})
		on.OnLoad(api.OnLoadOptions{Filter: "."}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
			text, err := read("js/" + args.Path)
			return api.OnLoadResult{Contents: new(string(text)), Loader: api.LoaderDefault}, err
		})
	}}}
	out := api.Build(options)
	if len(out.Errors) > 0 {
		return nil, errors.New("bundling the injected code: " + out.Errors[0].Text)
	}
	return WithoutComments(out.OutputFiles[0].Contents), nil
}

var commentLines = regexp.MustCompile(`(?m)^[ \t]*(//.*|/\*(?s:.*?)\*/)\n`)

// WithoutComments returns a script of ours less the comments that have lines of
// their own, so that rewording them makes no install outdated.
func WithoutComments(script []byte) []byte { return commentLines.ReplaceAll(script, nil) }
