package msg_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// names are the plain Latin words that Chinese messages may hold, since a person
// must type them or find them on a screen as they are.
var names = strings.Fields(`
	apply status test restore repack guide diagnose history q en zh
	auto archive files hook source plugin
	DSH DeepSeek Desktop Harness Node Electron Git Python Windows macOS Linux Wine AppImage App English
	npm npx pnpm pip dsh sudo cmd deb asar profile profiles resources ulimit git init stash
	headless Unicode id token fuse load sticky/continuation`)

var (
	// unchecked matches format verbs, and what is in quotes to be typed.
	unchecked = regexp.MustCompile(`%[-+#0-9.\[\]]*[a-z]|“[ -~]+”`)
	latin     = regexp.MustCompile(`[-.\w/\\@~$%]+`)
	// A word with a digit, a dot, a dash or the like in it, or in capitals, is a
	// name of a file, a flag or a protocol.
	plainWord = regexp.MustCompile(`^[A-Za-z]?[a-z]+(/[a-z]+)*\.?$`)
)

func englishIn(chinese string) []string {
	return slices.DeleteFunc(latin.FindAllString(unchecked.ReplaceAllString(chinese, " "), -1), func(word string) bool {
		return !plainWord.MatchString(word) || slices.Contains(names, word)
	})
}

func TestEnglishIsFound(t *testing.T) {
	got := englishIn("请用 --route 运行 apply，see the docs. %[2]s 在 app.asar（integrity fuse）中，“pnpm run build”")
	if want := []string{"see", "the", "docs.", "integrity"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

// TestNoEnglishInChinese reads every message in the repository's source.
func TestNoEnglishInChinese(t *testing.T) {
	source, files, checked := os.DirFS("../.."), token.NewFileSet(), 0
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, "../../"+name, nil, 0)
		ast.Inspect(file, func(node ast.Node) bool {
			for _, literal := range chineseOf(node) {
				checked++
				text, _ := strconv.Unquote(literal.Value)
				if words := englishIn(text); len(words) > 0 {
					t.Errorf("%s: translate %q, or add to names what is one", files.Position(literal.Pos()), words)
				}
			}
			return true
		})
		return err
	})
	if err != nil || checked < 100 {
		t.Errorf("read %d messages: %v", checked, err)
	}
}

// chineseOf returns the string literals on the Chinese side of a message.
func chineseOf(node ast.Node) (literals []*ast.BasicLit) {
	var side ast.Expr
	if call, ok := node.(*ast.CallExpr); ok && types.ExprString(call.Fun) == "msg.T" {
		side = call.Args[1]
	} else if field, ok := node.(*ast.KeyValueExpr); ok && types.ExprString(field.Key) == "ZH" {
		side = field.Value
	} else {
		return nil
	}
	for part := range ast.Preorder(side) {
		if literal, ok := part.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			literals = append(literals, literal)
		}
	}
	return literals
}
