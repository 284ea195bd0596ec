import { useQuery } from "@tanstack/react-query";
import { imagesQuery } from "../images/data";
import { Field } from "../kit/Field";
import { visible } from "../kit/format";

export function ImageField({ value, onChange }: { value: string; onChange(name: string): void }) {
  const images = useQuery(imagesQuery).data?.filter(({ source }) => source !== "setup") ?? [];
  return (
    <Field label="Image">
      {(control) => (
        <select className="input" value={value} onChange={(event) => onChange(event.target.value)} {...control}>
          <option value="">Default</option>
          <option value="host">host · your own tools</option>
          {images.map(({ name }) => (
            <option key={name} value={name}>
              {visible(name)}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
