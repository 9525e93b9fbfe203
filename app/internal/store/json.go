package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// asJSON reads or writes a value as a column of JSON text.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	return string(text), err
}

func (j asJSON) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("want JSON text, have %T", column)
	}
	return json.Unmarshal([]byte(text), j.value)
}
