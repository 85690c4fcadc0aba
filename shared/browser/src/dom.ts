/** The little of the DOM that opav's page scripts use. TypeScript's own library would add globals to every service. */
export interface DomNode {
  tagName: string;
  nodeName: string;
  id: string;
  innerText?: string;
  textContent: string | null;
  type?: string;
  value?: string;
  form?: DomNode | null;
  control?: DomNode | null;
  labels?: Iterable<DomNode> | null;
  parentElement: DomNode | null;
  parentNode: DomParent;
  children: Iterable<DomNode>;
  childNodes: Iterable<DomNode>;
  shadowRoot: DomParent | null;
  ownerDocument: DomDocument;
  outerHTML: string;
  cloneNode(deep: boolean): DomNode;
  getAttribute(name: string): string | null;
  matches(selector: string): boolean;
  closest(selector: string): DomNode | null;
  contains(other: DomNode | null): boolean;
  querySelectorAll(selector: string): Iterable<DomNode>;
  checkVisibility(options?: { visibilityProperty: boolean }): boolean;
  getBoundingClientRect(): { x: number; y: number; width: number; height: number };
}

/** An element, or the shadow root of `host`. */
export interface DomParent extends Pick<DomNode, 'children' | 'childNodes' | 'querySelectorAll'> {
  host?: DomNode;
}

export interface DomDocument extends Pick<DomNode, 'querySelectorAll'> {
  title: string;
  body: DomNode | null;
  documentElement: DomNode;
  getElementById(id: string): DomNode | null;
  elementFromPoint(x: number, y: number): DomNode | null;
}
