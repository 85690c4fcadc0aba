// biome-ignore-all lint/performance/useDomNodeTextContent: what a person sees is what counts here.
// These functions are sent to the page as text, so each must stand alone.
import type { Control, SignInSigns } from '@opav/rules';
import type { DomDocument, DomNode, DomParent } from './dom.ts';

declare const document: DomDocument;
declare const getComputedStyle: (node: DomNode) => { display: string };
declare const CSS: { escape(text: string): string };

export const hasScripts = () => [...document.querySelectorAll('script, iframe, meta[http-equiv=refresh i]')].length > 0;

/** Settles after the timers that are due. */
export const nextTask = () => new Promise((resolve) => setTimeout(resolve));

/** The text that a person would read in these elements, or in the whole page. That of shadow roots comes last. */
export function textIn(nodes: DomNode[] | undefined): string {
  const textOf = (node: DomNode) => node.innerText ?? node.textContent;
  const shownIn = (parent: DomParent): (string | null | undefined)[] =>
    [...parent.childNodes].flatMap((child) => {
      if (!child.tagName) return child.nodeName === '#text' ? child.textContent?.trim() : '';
      if (getComputedStyle(child).display === 'contents') return shownIn(child);
      return child.checkVisibility() ? textOf(child) : '';
    });
  const inShadows = (hosts: DomNode[]): string[] =>
    hosts.flatMap(({ shadowRoot: root }) =>
      root ? [shownIn(root).filter(Boolean).join('\n'), ...inShadows([...root.querySelectorAll('*')])] : [],
    );
  const texts = (nodes ?? [document.body ?? document.documentElement]).flatMap((node) => [
    node.matches('input:not([type=password]), textarea, select') ? node.value : textOf(node),
    ...inShadows([node, ...node.querySelectorAll('*')]).filter(Boolean),
  ]);
  return texts.join('\n\n').slice(0, 2_000_000);
}

/** The opening tags of the first few of these elements. */
export function tagsOf(nodes: DomNode[]): string[] {
  return nodes.slice(0, 10).map((node) =>
    node
      .cloneNode(false)
      .outerHTML.replace(/<\/[^<>]+>$/, '')
      .slice(0, 20_000),
  );
}

/** What can be filled, clicked or selected by id, each with a selector of its own and a label. */
export function listElements(): [selector: string, label: string][] {
  // Playwright's selectors reach into open shadow roots.
  const roots: Pick<DomParent, 'querySelectorAll'>[] = [document];
  for (const root of roots)
    roots.push(...[...root.querySelectorAll('*')].flatMap(({ shadowRoot }) => shadowRoot ?? []));
  const all = (selector: string) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const isOnly = (selector: string) => all(selector).length === 1;
  function selectorOf(node: DomNode): string {
    const tag = node.tagName.toLowerCase();
    const byAttribute = ['name', 'href', 'aria-label']
      .filter((name) => /^.{1,200}$/.test(node.getAttribute(name) ?? ''))
      .map((name) => `${tag}[${name}=${JSON.stringify(node.getAttribute(name))}]`);
    const short = [...(node.id ? [`${tag}#${CSS.escape(node.id)}`] : []), ...byAttribute, tag].find(isOnly);
    const parent = node.parentElement ?? node.parentNode.host;
    if (short || !parent) return short ?? tag;
    const place = [...node.parentNode.children].indexOf(node) + 1;
    return `${selectorOf(parent)} > ${tag}:nth-child(${place})`;
  }
  function labelOf(node: DomNode): string {
    const own = node.matches('[type=submit], [type=button]') ? node.innerText || node.value : undefined;
    const text = node.matches('select, textarea') ? '' : node.innerText;
    const given = [...(node.labels ?? [])][0]?.innerText || node.getAttribute('aria-label');
    return (own || text || given || node.getAttribute('placeholder') || node.type || '').slice(0, 20_000);
  }
  const some = (selector: string, most: number) => {
    const shown = all(selector).filter((node) => node.checkVisibility());
    const isContent = (node: DomNode) => !node.closest('nav, header, footer, aside');
    return [...shown.filter(isContent), ...shown.filter((node) => !isContent(node))].slice(0, most);
  };
  return [
    ...some('input, select, textarea, button, [role=button], [contenteditable=true]', 30),
    ...some(':is(h1, h2, h3)[id]', 15),
    ...some('a[href]:not([href^="#"])', 15),
  ].map((node) => [selectorOf(node), labelOf(node)]);
}

export function signInSigns(): SignInSigns {
  const furniture = 'nav, header, footer, aside';
  const shown = (selector: string) =>
    [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility({ visibilityProperty: true }));
  const content = (selector: string) => shown(selector).filter((node) => !node.closest(furniture));
  const [field] = [
    ...content('input[type=password]'),
    ...content('input:is([type=email], [autocomplete~=username], [name*=user i], [name*=login i])'),
  ];
  const box = field?.form ?? field?.parentElement;
  const passwords = content('input[type=password]').filter((node) => box?.contains(node));
  const length = (node: DomNode | null | undefined) => node?.innerText?.length ?? 0;
  const around = shown(furniture).filter((node) => !node.parentElement?.closest(furniture));
  return {
    heading: `${document.title} ${shown('h1, h2')[0]?.innerText ?? ''}`.slice(0, 500),
    form: box
      ? {
          passwords: passwords.length,
          asksNewPassword: passwords.some((node) => node.matches('[autocomplete~=new-password]')),
          text: `${box.innerText} ${field?.getAttribute('name')}`.slice(0, 2000),
        }
      : undefined,
    otherText: around.reduce((rest, node) => rest - length(node), length(document.body) - length(box)),
  };
}

/** What filling or clicking `node` would act on, which may be what it labels, holds or is part of. */
export function controlAt(node: DomNode): Control {
  const page = node.ownerDocument;
  const { x, y, width, height } = node.getBoundingClientRect();
  const middle = page.elementFromPoint(x + width / 2, y + height / 2);
  const hit = middle && node.contains(middle) ? middle : node;
  const nearest = hit.closest('a, button, input, select, textarea, label, iframe, [role=button], [onclick]') ?? hit;
  const control = nearest.control ?? nearest;
  const isButton = control.matches('button, [role=button], input:is([type=submit], [type=button], [type=image])');
  const labelOf = (of: DomNode) => {
    const labels = [...(of.labels ?? []), page.getElementById(of.getAttribute('aria-labelledby') ?? '')];
    const own = of.matches('select, textarea') ? '' : of.innerText || (of === control && isButton ? of.value : '');
    const given = labels.find((label) => label?.innerText)?.innerText;
    return (own || of.getAttribute('aria-label') || given || of.getAttribute('alt') || '').slice(0, 20_000);
  };
  const namesOf = (of: DomNode) =>
    ['name', 'id', 'autocomplete', 'placeholder', 'title'].flatMap((name) => of.getAttribute(name) ?? []);
  const kinds = { frame: 'iframe', field: 'input, select, textarea', link: 'a[href]' } as const;
  const kind = (Object.keys(kinds) as (keyof typeof kinds)[]).find((name) => control.matches(kinds[name]));
  const form = isButton && /^(submit|image)$/.test(control.type ?? '') ? control.form : undefined;
  const fields = [...(form?.querySelectorAll('input, select, iframe') ?? [])].filter((of) => of.checkVisibility());
  return {
    kind: isButton ? 'button' : (kind ?? 'other'),
    label: labelOf(control),
    names: namesOf(control),
    submits: form ? fields.filter((of) => of !== control).map((of) => [labelOf(of), ...namesOf(of)]) : undefined,
  };
}
