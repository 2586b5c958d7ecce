package jscheck

import (
	"bytes"
	"iter"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A token is a word, a literal, a piece of a template or a punctuation mark.
// Operators other than "++", "--" and "=>" come one character at a time.
type token struct {
	start, end    int32
	kind          tokenKind
	opens, closes bool // a bracket; the middle of a template does both
	endsOperand   bool // a slash after it divides
}

type tokenKind uint8

const (
	other   tokenKind = iota
	word              // a name, keyword or number
	headEnd           // the ")" of if, for or while
)

// is reports whether t, a token of src, is one of the given texts.
func (t token) is(src []byte, texts ...string) bool {
	return slices.Contains(texts, string(src[t.start:t.end]))
}

var (
	// infixes are the keywords that stand between two operands or types.
	infixes = []string{"as", "extends", "in", "instanceof", "satisfies"}
	// prefixes are the other keywords that cannot end an operand.
	prefixes = []string{"await", "case", "class", "default", "delete", "do", "else", "function", "new", "of", "return", "throw", "typeof", "void", "yield"}
)

// scan yields the tokens of src, without comments. It accepts any bytes. Only a
// parser can always tell a regular expression from a division, so tokens serve
// for estimates and for guesses that a parser then confirms.
func scan(src []byte) iter.Seq[token] {
	return func(yield func(token) bool) {
		var (
			open     []byte // the open brackets: '`' for "${", 'h' for the "(" of a head
			previous token
			inHead   bool // after if, for or while
		)
		for i := skipSpace(src, 0); i < len(src); i = skipSpace(src, i) {
			t := token{start: int32(i)}
			c, inner := src[i], byte(0)
			if len(open) > 0 {
				inner = open[len(open)-1]
			}
			wasInHead := inHead
			inHead = false
			switch end := skipWord(src, i); {
			case end > i:
				i, t.end, t.kind, t.endsOperand = end, int32(end), word, true
				if isProperty := previous.is(src, "."); !isProperty {
					t.endsOperand = !t.is(src, prefixes...) && !t.is(src, infixes...)
					inHead = t.is(src, "if", "for", "while") || wasInHead && t.is(src, "await")
				}
			case c == '"' || c == '\'' || c == '/' && !previous.endsOperand:
				i, t.endsOperand = skipLiteral(src, i), true
			case c == '`' || c == '}' && inner == '`':
				i, t.opens = skipTemplate(src, i)
				t.closes, t.endsOperand = c == '}', !t.opens
				c = '`'
			default:
				i++
				t.opens = c == '(' || c == '[' || c == '{'
				t.closes = c == ')' || c == ']' || c == '}'
				switch {
				case c == '(' && wasInHead:
					c = 'h'
				case c == ')' && inner == 'h':
					t.kind = headEnd
				case c == ')' || c == ']':
					t.endsOperand = true
				case (c == '+' || c == '-') && i < len(src) && src[i] == c:
					i++
					t.endsOperand = previous.endsOperand
				case c == '=' && i < len(src) && src[i] == '>':
					i++
				case c == '!': // after an operand, TypeScript's assertion
					t.endsOperand = previous.endsOperand && previous.end == t.start
				}
			}
			if t.closes && len(open) > 0 {
				open = open[:len(open)-1]
			}
			if t.opens {
				open = append(open, c)
			}
			t.end = int32(i)
			if !yield(t) {
				return
			}
			previous = t
		}
	}
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

// skipSpace returns the offset after the spaces and comments at i.
func skipSpace(src []byte, i int) int {
	for i < len(src) {
		rest := src[i:]
		switch r, size := utf8.DecodeRune(rest); {
		case isSpace(r):
			i += size
		case bytes.HasPrefix(rest, []byte("//")) || bytes.HasPrefix(rest, []byte("#!")):
			length := bytes.IndexFunc(rest, isLineEnd)
			if length < 0 {
				return len(src)
			}
			i += length
		case bytes.HasPrefix(rest, []byte("/*")):
			_, after, _ := bytes.Cut(rest[2:], []byte("*/"))
			i = len(src) - len(after)
		default:
			return i
		}
	}
	return i
}

func skipWord(src []byte, i int) int {
	for i < len(src) {
		r, size := utf8.DecodeRune(src[i:])
		if isSpace(r) || r < utf8.RuneSelf && r != '$' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			break
		}
		i += size
	}
	return i
}

// skipLiteral returns the offset after the string or regular expression at i,
// or of the end of the line if it is not closed.
func skipLiteral(src []byte, i int) int {
	quote, inClass := src[i], false
	for i++; i < len(src) && src[i] != '\n'; i++ {
		switch c := src[i]; {
		case bytes.HasPrefix(src[i:], []byte("\\\r\n")):
			i += 2
		case c == '\\':
			i++
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		case c == quote && !inClass:
			return i + 1
		}
	}
	return min(i, len(src))
}

// skipTemplate returns the offset after the piece of a template at i, and
// whether that piece ends in "${".
func skipTemplate(src []byte, i int) (end int, opens bool) {
	for i++; i < len(src); i++ {
		switch {
		case src[i] == '\\':
			i++
		case src[i] == '`':
			return i + 1, false
		case bytes.HasPrefix(src[i:], []byte("${")):
			return i + 2, true
		}
	}
	return len(src), false
}
