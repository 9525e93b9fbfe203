package words

import "strings"

// Code puts a name between backticks, so that Markdown shows it as text.
func Code(name string) string { return "`" + strings.ReplaceAll(name, "`", "'") + "`" }
