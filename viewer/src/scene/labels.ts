import type { Object3D } from "three";

type LabelBox = { element: HTMLElement; x: number; y: number; width: number; height: number };

/** Positions DOM labels over 3D objects. DOM text stays selectable and accessible to screen readers. */
export class SceneLabels {
  private readonly elements = new Map<string, HTMLElement>();
  private readonly anchors = new Map<string, Object3D>();

  createElementRef = (id: string) => (element: HTMLElement | null) => setOrDelete(this.elements, id, element);
  createAnchorRef = (id: string) => (anchor: Object3D | null) => setOrDelete(this.anchors, id, anchor);

  updatePositions(project: (anchor: Object3D) => [number, number] | null) {
    const boxes: LabelBox[] = [];
    const hiddenElements: HTMLElement[] = [];
    for (const [id, element] of this.elements) {
      const anchor = this.anchors.get(id);
      const position = anchor && project(anchor);
      if (position)
        boxes.push({
          element,
          x: position[0],
          y: position[1],
          width: element.offsetWidth,
          height: element.offsetHeight,
        });
      else hiddenElements.push(element);
    }
    for (const element of hiddenElements) element.style.visibility = "hidden";
    for (const { element, x, y } of resolveOverlaps(boxes)) {
      element.style.visibility = "visible";
      element.style.transform = `translate(${x.toFixed(1)}px, ${y.toFixed(1)}px) translate(-50%, -100%)`;
    }
  }
}

function setOrDelete<Value>(map: Map<string, Value>, id: string, value: Value | null) {
  if (value) map.set(id, value);
  else map.delete(id);
}

/** Moves each label up until it does not overlap the labels below it on screen. */
function resolveOverlaps(boxes: LabelBox[]) {
  const placedBoxes: LabelBox[] = [];
  for (const box of boxes.sort((a, b) => b.y - a.y)) {
    for (const other of placedBoxes.toSorted((a, b) => b.y - a.y)) {
      const overlapsHorizontally = Math.abs(other.x - box.x) < (other.width + box.width) / 2;
      if (overlapsHorizontally && box.y > other.y - other.height && box.y - box.height < other.y) {
        box.y = other.y - other.height - 1;
      }
    }
    placedBoxes.push(box);
  }
  return placedBoxes;
}
