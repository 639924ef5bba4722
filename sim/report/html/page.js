'use strict';

const links = [...document.querySelectorAll('nav a') ];
const filter = document.querySelector('nav input');

// Most launches wait as text until they are chosen, which keeps a long report quick.
function show() {
    const id = location.hash.split('-')[0];
    const chosen = links.find(link => link.hash === id) || links[0];
    const waiting = document.getElementById('text-' + chosen.hash.slice(1));
    if (waiting)
        waiting.outerHTML = waiting.textContent;
    for (const section of document.querySelectorAll('main > section'))
        section.hidden = '#' + section.dataset.id !== chosen.hash;
    for (const link of links)
        link.classList.toggle('chosen', link === chosen);
    document.querySelector('.cited')?.classList.remove('cited');
    const row = document.getElementById(location.hash.slice(1));
    row?.classList.add('cited');
    if (row)
        row.scrollIntoView({block : 'center'});
    else
        scrollTo(0, 0);
}

function applyFilter() {
    const wanted = filter.value.toLowerCase();
    for (const link of links.filter(link => link.hash.startsWith('#k')))
        link.hidden = !(link.textContent + link.title).toLowerCase().includes(wanted);
}

/** @param {SVGElement} chart */
function save(chart) {
    const section = chart.closest('section');
    const subject = section?.querySelector('h2').textContent ?? document.title;
    const label = chart.getAttribute('aria-label');
    const copy = chart.cloneNode(true);
    copy.querySelector('title').textContent = subject + ': ' + label;
    const link = document.createElement('a');
    const text = new XMLSerializer().serializeToString(copy);
    const place = [...(section ?? document).querySelectorAll('figure svg') ].indexOf(chart) + 1;
    const words = [ label, subject.slice(0, 60), section?.dataset.id ?? '', place ];
    link.href = URL.createObjectURL(new Blob([ text ], {type : 'image/svg+xml'}));
    link.download = words.join(' ').replace(/\W+/g, '-').toLowerCase() + '.svg';
    link.click();
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
    const [headings, ...rows] = heading.closest('table').rows;
    const ascends = heading.ariaSort ? heading.ariaSort === 'descending' : heading.matches('.left');
    const order = new Intl.Collator('en', {numeric : true});
    const number = cell => parseFloat(cell.dataset.value ?? cell.textContent) || 0;
    const compare = (a, b) => heading.matches('.left') ? order.compare(a.textContent, b.textContent)
                                                       : number(a) - number(b);
    const column = heading.cellIndex;
    rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (ascends ? 1 : -1));
    headings.after(...rows);
    for (const other of headings.cells)
        other.ariaSort = other !== heading ? null : ascends ? 'ascending' : 'descending';
}

// The browser cannot restore a place in a section that is not built yet.
function keepPlaceOverReloads() {
    const list = document.querySelector('nav');
    const key = 'lanesim ' + location.pathname;
    const kept = JSON.parse(sessionStorage.getItem(key));
    history.scrollRestoration = 'manual';
    addEventListener('pagehide', () => {
        const place = {filter : filter.value, page : scrollY, list : list.scrollTop};
        sessionStorage.setItem(key, JSON.stringify(place));
    });
    if (!kept || performance.getEntriesByType('navigation')[0].type !== 'reload')
        return;
    filter.value = kept.filter;
    applyFilter();
    list.scrollTop = kept.list;
    addEventListener('load', () => scrollTo(0, kept.page));
}

addEventListener('click', event => {
    if (event.target.matches('.save'))
        save(event.target.parentElement.querySelector('svg'));
    else if (event.target.matches('.sorts th'))
        sortBy(event.target);
});

if (links.length) {
    addEventListener('input', applyFilter);
    addEventListener('hashchange', show);
    show();
    keepPlaceOverReloads();
}
